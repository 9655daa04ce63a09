// SPDX-License-Identifier: GPL-2.0-only
/* Declare the random pool seeded. Under icount no jitter ever would, and getrandom() spins. */
#include <err.h>
#include <fcntl.h>
#include <linux/random.h>
#include <sys/ioctl.h>

int main(void)
{
	static union {
		struct rand_pool_info info;
		char room[sizeof(struct rand_pool_info) + 64];
	} seed = { .info = { .entropy_count = 512, .buf_size = 64 } };

	if (ioctl(open("/dev/random", O_WRONLY), RNDADDENTROPY, &seed))
		err(1, "/dev/random");
	return 0;
}
