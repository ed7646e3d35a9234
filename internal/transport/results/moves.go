package results

import (
	"encoding/json"
	"path"
)

// A result's folder and its record must move together. So a batch of moves is written down first, and whoever finds
// the list carries it out again. No move of a batch starts where another ends, which makes that safe to repeat.

// move takes a result from a folder to where its record says.
type move struct {
	From string  `json:"from"`
	To   *Record `json:"to"`
}

// relocate gives the move of a record to a task's place, in aside/N or, for zero, in the folder itself.
func (r *records) relocate(record *Record, aside int, to place) move {
	from := record.folder()
	r.unindex(record)
	record.Aside, record.Task.Stage, record.Task.Index = aside, to.stage, to.index
	r.index(record)
	return move{from, record}
}

func (r *records) move(moves []move) error {
	if len(moves) == 0 {
		return nil
	}
	if err := replaceJSON(r.root, movesFile, moves); err != nil {
		return err
	}
	return r.carryOut(moves)
}

func (r *records) finishMoves() error {
	text, err := r.root.ReadFile(movesFile)
	if err != nil {
		return unlessAbsent(err)
	}
	var moves []move
	if json.Unmarshal(text, &moves) != nil {
		return r.root.Remove(movesFile)
	}
	return r.carryOut(moves)
}

func (r *records) carryOut(moves []move) error {
	var moved []*Record
	made, left := map[string]bool{}, map[string]bool{}
	for _, m := range moves {
		if m.To == nil {
			continue
		}
		moved = append(moved, m.To)
		if _, err := r.root.Lstat(m.From); isAbsent(err) {
			continue // It has moved already, or has no files.
		}
		to := m.To.folder()
		if parent := path.Dir(to); !made[parent] {
			made[parent] = true
			if err := r.root.MkdirAll(parent, 0o777); err != nil {
				return err
			}
		}
		if err := r.root.Rename(m.From, to); err != nil {
			return err
		}
		left[path.Dir(m.From)] = true
	}
	if err := r.save(moved); err != nil {
		return err
	}
	for parent := range left {
		// aside/N stays, as it stands for the results that have no files.
		for ; parent != "." && path.Dir(parent) != asideFolder; parent = path.Dir(parent) {
			removeEmptyFolders(r.root, parent, path.Dir(parent))
		}
	}
	return r.root.Remove(movesFile)
}
