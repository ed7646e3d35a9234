package identity

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// An identity is a hash of all that makes a task, and then a short hash of each part, which only serves to say what
// has changed. Results folders store identities, so a change to any of this makes all their tasks run again.

// Part is one of the things that make a task.
type Part int

const (
	Parameters Part = iota
	Program
	Inputs
	Env
	Setup
	Outputs
	partCount
)

// wholeSize is the bytes of the whole's hash, and partEnds has where that of each part ends.
const wholeSize = 16

var partEnds = [partCount]int{22, 26, 28, 30, 32, 34}

// Stage gives the identities of a stage's tasks.
type Stage struct {
	spec    api.Stage
	columns []string
	// order lists the columns by name, since their order in the sweep means nothing to a task.
	order  []int
	shared [partCount][sha256.Size]byte
}

// OfStage hashes what a stage's tasks share.
func OfStage(spec api.Stage) *Stage {
	s := &Stage{spec: spec, columns: sweep.Columns(spec.Sweep)}
	for i := range s.columns {
		s.order = append(s.order, i)
	}
	slices.SortFunc(s.order, func(a, b int) int { return cmp.Compare(s.columns[a], s.columns[b]) })
	s.shared[Program] = hashWords(append([]string{spec.Script}, spec.Command...))
	s.shared[Inputs] = hashInputs(nil, spec.Inputs)
	// A stage with neither keeps the identities that results folders have stored.
	if spec.InPlace() {
		folders := hashMap(spec.Workdir)
		s.shared[Inputs] = hashInputs(folders[:], spec.Inputs)
	}
	if image := spec.Container; image.Image != "" {
		// An image file counts by its content, whatever its name.
		s.shared[Program] = hashWords([]string{string(s.shared[Program][:]), cmp.Or(image.Checksum, image.Image), image.Version})
	}
	s.shared[Env], s.shared[Setup] = hashEnv(spec), hashMap(spec.Setup)
	if spec.Batch != nil {
		// Each submission has new job ids.
		script := *spec.Batch
		script.JobID, script.Environment = 0, nil
		text, _ := json.Marshal(script) // It has only text and numbers.
		s.shared[Program] = hashWords([]string{string(s.shared[Program][:]), string(text)})
	}
	if spec.Outputs != nil {
		s.shared[Outputs] = hashWords(slices.Sorted(slices.Values(spec.Outputs)))
	}
	return s
}

func hashEnv(spec api.Stage) [sha256.Size]byte {
	own := hashMap(spec.Env)
	if spec.Batch == nil {
		return own
	}
	submitters := hashMap(spec.Batch.Environment)
	return hashWords([]string{string(own[:]), string(submitters[:])})
}

// HashEnv gives all that identities need of a stage's variables, so that their values can be erased.
func HashEnv(spec api.Stage) string {
	sum := hashEnv(spec)
	return hex.EncodeToString(sum[:])
}

// SetEnv puts what HashEnv gave in the place of the stage's variables.
func (s *Stage) SetEnv(hash string) {
	sum, _ := hex.DecodeString(hash) // A damaged hash gives other identities, which only prevents reuse.
	copy(s.shared[Env][:], sum)
}

// Task gives the identity of the task at an index.
func (s *Stage) Task(index int) string {
	parts, values := s.shared, sweep.Values(s.spec.Sweep, index)
	words := make([]string, 0, 2*len(values))
	for _, column := range s.order {
		words = append(words, s.columns[column], values[column])
	}
	parts[Parameters] = hashWords(words)
	if len(s.spec.TaskInputs) > 0 && len(s.spec.TaskInputs[index-1]) > 0 {
		parts[Inputs] = hashInputs(parts[Inputs][:], s.spec.TaskInputs[index-1])
	}
	all := make([]byte, 0, len(parts)*sha256.Size)
	for _, part := range parts {
		all = append(all, part[:]...)
	}
	whole := sha256.Sum256(all)
	identity := whole[:wholeSize]
	for i, part := range parts {
		identity = append(identity, part[:partEnds[i]-len(identity)]...)
	}
	return hex.EncodeToString(identity)
}

// Of gives the short hash of one part of an identity, or nothing if the text is no identity.
func (p Part) Of(identity string) string {
	if len(identity) != 2*partEnds[partCount-1] {
		return ""
	}
	start := wholeSize
	if p > 0 {
		start = partEnds[p-1]
	}
	return identity[2*start : 2*partEnds[p]]
}

func hashWords(words []string) [sha256.Size]byte {
	text := make([]byte, 0, 128)
	for _, word := range words {
		text = append(append(strconv.AppendInt(text, int64(len(word)), 10), ':'), word...)
	}
	return sha256.Sum256(text)
}

func hashMap(texts map[string]string) (sum [sha256.Size]byte) {
	if len(texts) == 0 {
		return sum
	}
	sorted, _ := json.Marshal(texts) // No such map fails to encode.
	return sha256.Sum256(sorted)
}

// hashInputs heeds only whether a file is executable, as the other bits of its mode differ from one checkout to the next.
func hashInputs(common []byte, inputs []api.Input) [sha256.Size]byte {
	words := make([]string, 0, len(inputs)+1)
	for _, input := range inputs {
		words = append(words, fmt.Sprintf("%q %s %t", input.Path, input.Checksum, input.Mode&0o100 != 0))
	}
	slices.Sort(words)
	return hashWords(append(words, string(common)))
}
