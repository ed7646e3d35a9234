# What the scripts for OAR, Slurm and MySQL share. They set STATE, then read this file.
# They are for a disposable Debian 12 machine: they add a user and edit /etc/hosts.
set -euo pipefail
export PATH=$PATH:/usr/sbin:/sbin

TEST_USER=gridtest

die() {
	echo "$0: $*" >&2
	exit 1
}

# await SECONDS COMMAND...
await() {
	local end=$((SECONDS + $1))
	until "${@:2}" &>/dev/null; do
		((SECONDS < end)) || {
			echo "$0: gave up waiting for: ${*:2} (the logs are in $STATE)" >&2
			return 1
		}
		sleep 0.2
	done
}

# A pid counts only with its start time, because pids are reused.
birth() { awk '$3 != "Z" {print $22}' "/proc/$1/stat" 2>/dev/null; }
alive() {
	local pid born
	[ -f "$STATE/$1.started" ] && read -r pid born <"$STATE/$1.started" &&
		[ -n "$born" ] && [ "$(birth "$pid")" = "$born" ]
}
dead() { ! alive "$1"; }

# start NAME COMMAND...
start() {
	alive "$1" && return
	setsid "${@:2}" </dev/null &>>"$STATE/$1.log" 3>&- &
	echo "$! $(birth $!)" >"$STATE/$1.started"
}

stop() {
	if alive "$1"; then
		kill "$(cut -d' ' -f1 "$STATE/$1.started")"
		await 60 dead "$1"
	fi
	rm -f "$STATE/$1.started"
}

install_packages() {
	[ "$(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>&1 | sort -u)" = installed ] && return
	# Keep the packages from starting their own services, on every address.
	if [ ! -e /usr/sbin/policy-rc.d ]; then
		trap 'rm -f /usr/sbin/policy-rc.d' EXIT
		printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
		chmod +x /usr/sbin/policy-rc.d
	fi
	await 120 apt-get update
	DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=900 install --no-install-recommends -y "$@"
}

# name_address ADDRESS NAME makes that the name's only address. It writes in
# place, because a container's /etc/hosts is a mount point.
name_address() {
	grep -qxF "$1 $2" /etc/hosts && [ "$(getent ahostsv4 "$2" | awk '{print $1}' | sort -u)" = "$1" ] && return
	local others
	others=$(awk -v name="$2" '{for (i = 2; i <= NF; i++) if ($i == name) $i = ""} NF > 1 && /[ \t][^ \t]/' /etc/hosts)
	printf '%s\n%s %s\n' "$others" "$1" "$2" >/etc/hosts
}

# main up|down. Only what "up" writes to descriptor 3 reaches stdout.
main() {
	[ $EUID = 0 ] || die "run it as root"
	cd /
	case ${1:-} in
	up)
		id $TEST_USER &>/dev/null || useradd --create-home --shell /bin/bash $TEST_USER
		install -d "$STATE"
		up 3>&1 >&2
		;;
	down) down >&2 ;;
	*) die "usage: $0 up|down" ;;
	esac
}
