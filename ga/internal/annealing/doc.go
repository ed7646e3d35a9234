// Package annealing is the planner's local search: simulated annealing on single tasks and slots.
//
// The energy is every task's time at its pool's weight, plus a penalty on work past a target end.
// The penalty grows for a slot that stays late. A step moves one task. If the receiving slot is
// then late, the step moves one of that slot's tasks onward, and so on. A task is tried only on
// pools where its weighted time is near its least, since a plan that meets the goal can afford few
// others.
package annealing
