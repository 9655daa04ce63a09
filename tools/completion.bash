# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for bfpmu. The words come from the program itself.

# If $help has option $1 with an argument, print the rest of its line: "FILE  write there".
_bfpmu_argument()
{
	local line pattern='^ +((-.), )?(--[a-z-]+) ([A-Z].*)'

	while IFS= read -r line; do
		[[ $line =~ $pattern ]] || continue
		if [[ $1 == "${BASH_REMATCH[2]}" || $1 == "${BASH_REMATCH[3]}" ]]; then
			echo "${BASH_REMATCH[4]}"
			return
		fi
	done <<<"$help"
	return 1
}

# Print the place in COMP_WORDS of the program to be measured, if the cursor has reached it.
_bfpmu_program()
{
	local i word

	for ((i = 2; i <= COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		if [[ $word == -- ]] && ((i < COMP_CWORD)); then
			echo $((i + 1))
			return
		elif [[ $word == [!-]* ]]; then
			echo "$i"
			return
		elif [[ $word ]] && _bfpmu_argument "$word" >/dev/null; then
			# bash breaks the argument at each = and :, as in --event=llt/event=1/.
			[[ ${COMP_WORDS[i + 1]-} == = ]] && ((i++))
			((i++))
			# A sweep has a name, and then its values.
			[[ $word == @(-L|--parameter-list) ]] && ((i++))
			while [[ ${COMP_WORDS[i + 1]-} == [=:] ]]; do
				((i += 2))
			done
		fi
	done
	return 1
}

_bfpmu()
{
	# shellcheck disable=SC2034 # _init_completion sets split
	local cur prev words cword split argument choices help place head=
	_init_completion -s || return

	if ((cword == 1)); then
		choices="$("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p') --help --version"
		mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
		return
	fi
	help=$("$1" "${words[1]}" --help 2>/dev/null) || return
	if [[ ${words[1]} == @(stat|record|discover) ]] && place=$(_bfpmu_program); then
		_command_offset "$place"
		return
	fi

	if argument=$(_bfpmu_argument "$prev"); then
		case $prev in
		-M | --metric) choices=$("$1" list --names metrics 2>/dev/null) ;;
		-e | --event) choices=$("$1" list --names events 2>/dev/null) ;;
		--names) choices="metrics events" ;;
		--format)
			choices=${argument#FORMAT}
			choices=${choices//,/}
			choices=${choices/ or / }
			;;
		*)
			[[ $argument == FILE* ]] && _filedir
			return
			;;
		esac
	elif [[ ${words[1]} == report && $cur != -* ]]; then
		_filedir
		return
	elif [[ ${words[1]} == list && $cur != -* ]]; then
		choices=$("$1" list --names metrics 2>/dev/null)
	elif [[ ${words[1]} == mark && $cur != -* ]]; then
		((cword == 2)) && choices="begin end work"
	else
		choices=$(sed -n 's/^ *\(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help")
	fi

	[[ $cur == *,* ]] && head=${cur%,*},
	mapfile -t COMPREPLY < <(compgen -P "$head" -W "$choices" -- "${cur##*,}")
}

complete -F _bfpmu bfpmu
