// Package broker embeds gridbroker in a Go program.
//
// [Open] gives the broker of a state folder, and its [Broker.Client] speaks the
// same API as the command line does. Leases run as processes of their own, so a
// program that embeds the broker either names a gridbroker binary in
// [Options.Executable], or hands its "worker" arguments to [RunWorker].
package broker
