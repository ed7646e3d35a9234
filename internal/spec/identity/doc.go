// Package identity says when two tasks are the same: when they have the same command or script, parameters,
// environment, setup, outputs and inputs. A task's index is no part of that, nor is where or for how long it runs.
package identity
