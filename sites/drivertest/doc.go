// Package drivertest is the conformance suite for an [agent.Driver].
// The drivers that come with gridbroker pass it too.
//
// The suite submits a few short jobs to the real manager. Their folders are in
// $TMPDIR, which the nodes must share with the machine that runs the test.
package drivertest
