package oar

// SignalKind is what must be done to a job that has started.
type SignalKind string

const (
	// Stop suspends all the job's processes. It keeps its nodes and its memory.
	Stop SignalKind = "stop"
	// Continue resumes a stopped job.
	Continue SignalKind = "continue"
	// Preempt kills the job. The manager has already forgotten it.
	Preempt SignalKind = "preempt"
)

// Signal is an order for a job that has started.
type Signal struct {
	// Job is the job's ID.
	Job  string
	Kind SignalKind
}

// Signals gives, once, what [Manager.Schedule] and [Manager.Leave] have ordered.
// Carry them out in order, and before starting the jobs that Schedule returned.
func (m *Manager) Signals() []Signal {
	signals := m.signals
	m.signals = nil
	return signals
}
