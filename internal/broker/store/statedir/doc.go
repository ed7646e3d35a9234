// Package statedir lays out a state folder, and makes one process its owner.
//
//	gridbroker.db   the store, unless that is on MySQL
//	mysql-broker    or else the id of the broker whose database that is
//	admin.token     the secret of the first admin token
//	files/          inputs, outputs and definitions, by checksum
//	spool/          the spools of the sites that run in the owner's process
//	owner/lock      locked by the owner, and names it
//	owner/host      on a network file system, names the host that has the folder
//	owner/socket    the owner's API, for other commands of the same user
//	owner/sessions  where those commands stay connected while they run
//	owner/crash.log what a broker in the background wrote as it crashed
//	detached/       the logs of `run --detach`
package statedir
