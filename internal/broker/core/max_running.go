package core

// hasRoomFor reports whether a group may have more slots. A slot runs one task
// at a time, so a limit on the slots is one on the tasks that run at once.
func (g *group) hasRoomFor(slots int) bool {
	if g.stage.spec.MaxRunning == 0 {
		return true
	}
	for _, l := range g.plannedLeases() {
		slots += l.Slots
	}
	return slots <= g.stage.spec.MaxRunning
}
