package hostcpu

// CPU is a processor as the kernel counts them: a core, or one hyperthread of it.
type CPU struct {
	ID, NUMA int
	// Core is the least ID among the hyperthreads of its core.
	Core int
}
