// Package traffic slows parallel jobs by their nodes and by the links that they share.
//
// A job runs in rounds. It computes at the speed of its slowest node, and then each of its
// processes sends a message to each of its peers; the round ends when the last arrives.
//
// There are two models of the network. In that of flows, messages share links max-min fairly, as if
// all running jobs sent theirs at once. In that of packets, they are cut up and wait in the queues of
// routers and links, where they meet only the packets that are there at the same time.
package traffic
