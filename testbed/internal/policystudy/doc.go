// Package policystudy is the kind of experiment that replays workloads on
// platforms under the queue policies of the local manager.
package policystudy
