package engine

import (
	"github.com/gridbroker/gridbroker/internal/broker/core"
)

// removeCheckpoints deletes the files of checkpoints that a commit has superseded. While a backup is being
// made they wait for a later commit, since its rows may still name them. What a crash leaves goes at the next start, or with `clean`.
func (m *committer) removeCheckpoints(freed []core.FreedCheckpoint) {
	m.freed = append(m.freed, freed...)
	if len(m.freed) == 0 || m.Files.Pinned() {
		return
	}
	for _, file := range m.freed {
		if err := m.Files.Outputs(file.Application.String()).Delete(file.Checksum); err != nil {
			m.Log.Warn().Err(err).Stringer("application", file.Application).Msg("an old checkpoint cannot be removed")
		}
	}
	m.freed = nil
}
