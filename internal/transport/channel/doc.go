// Package channel carries frames between a user's command and a running task, in order and once each.
//
// Each of the two ends states, in one message, the frames that the other has not yet taken and how many it has
// taken itself. A later message replaces an earlier one, so the broker, the agent and the spool keep only the latest
// in each direction. They may lose or repeat any other, and they hold no more than one window of frames.
package channel
