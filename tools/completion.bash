# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for bfpmu. The words come from the program itself.

_bfpmu()
{
	local cur prev words cword choices i head=
	_init_completion || return

	for ((i = 2; i < cword; i++)); do
		if [[ ${words[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done

	case $prev in
	-o | --output | --metrics | --report)
		_filedir
		return
		;;
	-I | --interval | -n | --count) return ;;
	--format) choices="table csv json prometheus" ;;
	--names) choices="metrics events" ;;
	-M | --metric) choices=$("$1" list --names metrics 2>/dev/null) ;;
	-e | --event) choices=$("$1" list --names events 2>/dev/null) ;;
	*)
		if ((cword == 1)); then
			choices="stat top list doctor --help --version"
		elif [[ ${words[1]} == list && $cur != -* ]]; then
			choices=$("$1" list --names metrics 2>/dev/null)
		else
			choices=$("$1" "${words[1]}" --help 2>/dev/null | grep -o -- '--[a-z][a-z-]*')
		fi
		;;
	esac

	[[ $cur == *,* ]] && head=${cur%,*},
	mapfile -t COMPREPLY < <(compgen -P "$head" -W "$choices" -- "${cur##*,}")
}

complete -F _bfpmu bfpmu
