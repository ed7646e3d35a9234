// Package spool is the folder through which an agent and its workers talk.
//
// It lies on the site's shared file system, which may be NFS: nothing here
// needs a lock or a notification, and each file has one writer.
//
//	lock                   names the agent, and keeps out a second where locks work
//	successor              names the latest agent that came over ssh; an earlier one leaves
//	workers/               the program that the nodes run, by checksum
//	inputs/SHA256          the site's input cache; partial/ has the transfers that were cut
//	staging/               what the agent is making or removing
//	leases/TAG/contract    written once, before the lease appears
//	          /feed        the agent's records: tasks, recalls, sessions, a stop
//	          /attempted   the agent has tried to submit the job
//	          /claim       a folder if a worker took it, a file if the agent did
//	          /journal     the worker's records: events, heartbeats, its end
//	          /files/      the outputs that are too large for an event
//	          /session-ID  .in has the user's latest message, and .out the worker's; the agent makes both
//	          /cpus        the processors to which a built-in driver pins it
//	          /nice        how far a built-in driver has it give way to the host's owner
//	          /suspend     a built-in driver's order to stop the tasks; suspended, once obeyed
//	          /outside-*   the /tmp of a confined worker or step, and what its srun needs; shm-HOST is the steps' /dev/shm
//	          /end         the agent's record of how the lease ended, if its worker wrote none
//
// The agent uses a [Spool] and its [Lease] values; a worker uses a [Claim].
// Package record declares what they say.
package spool
