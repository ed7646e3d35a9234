// Package walk is the planner's local search, task by task and slot by slot.
//
// It anneals a smooth energy: every task's time at its pool's weight, plus a
// penalty on work past a target end, which grows for a slot that stays late. A
// step moves a task and, while the slot that took one is late, the best of that
// slot's tasks onward. A task is tried only on pools where its weighed time is
// near its least, since no plan that meets the aim can afford many others.
package walk
