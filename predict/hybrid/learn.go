package hybrid

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
)

// Names in a model for time that is in no one function.
const (
	startUpName = "(start-up)"
	othersName  = "(others)"
)

// Learned is a model, with what there is to say of it.
type Learned struct {
	Model *Model
	// Functions are the costliest first.
	Functions []Function
	// HeldOut is the number of the longest runs that a second model, of the other runs, was tried on, and
	// HeldOutError is its mean error there, as a fraction. Both are zero if the others hold no sample of time.
	HeldOut      int
	HeldOutError float64
}

// Learn makes a model from profiled runs of one build. Annotations may be nil.
// Its errors say what is wrong with the runs. The same runs always give the same model.
func Learn(runs []Run, annotations Annotations) (Learned, error) {
	if err := checkRuns(runs); err != nil {
		return Learned{}, err
	}
	inputs := inputsOf(runs)
	if len(inputs) > maxInputs {
		return Learned{}, fmt.Errorf("the runs have %d parameters, and the limit is %d", len(inputs), maxInputs)
	}
	runs = slices.Clone(runs)
	slices.SortStableFunc(runs, func(a, b Run) int { return cmp.Compare(a.seconds(), b.seconds()) })
	model := fitModel(runs, inputs, annotations)
	if len(model.functions) == 0 {
		return Learned{}, errors.New("the counted code explains none of the time; build all of the program with --coverage")
	}
	if err := model.validate(); err != nil {
		return Learned{}, err
	}
	learned := Learned{Model: model, Functions: model.describe(runs)}

	seen := len(runs) - len(runs)/4
	if sampled(runs[:seen]) {
		learned.HeldOut = len(runs) - seen
		blind := fitModel(runs[:seen], inputs, annotations)
		for _, run := range runs[seen:] {
			predicted, _ := blind.Predict(run.Values) // None counts as wholly wrong.
			learned.HeldOutError += math.Abs(predicted.Seconds()/run.seconds()-1) / float64(learned.HeldOut)
		}
	}
	return learned, nil
}

func fitModel(runs []Run, inputs []input, annotations Annotations) *Model {
	points := pointsOf(runs, inputs)
	groups := mergeBlocks(runs)
	seconds := profiledCosts(runs, groups)
	model := &Model{inputs: inputs}
	if runs[0].Ordinary > 0 {
		var startUp float64
		seconds, startUp = ordinaryCosts(runs, groups, seconds)
		model.add(startUpName, formula{{Scale: 1}}, startUp)
	}
	for j, g := range groups {
		if !matters(g, seconds[j], runs) {
			continue
		}
		highest := annotations.highest(g.function, inputs)
		search := formulaSearch{points: points, counts: g.counts}
		for i, in := range inputs {
			search.choices = append(search.choices, choicesFor(i, in, points, highest[i]))
		}
		model.add(shorten(g.function), search.fit(highest), seconds[j])
	}
	model.dropIdleInputs()
	return model
}

func pointsOf(runs []Run, inputs []input) []point {
	return each(runs, func(r Run) point {
		at, _ := locate(inputs, r.Values) // The inputs were drawn from these runs.
		return at
	})
}

// matters reports whether a group takes a thousandth of some run.
func matters(g group, seconds float64, runs []Run) bool {
	for i, run := range runs {
		if seconds*g.counts[i] > (run.seconds()+tick)/1000 {
			return true
		}
	}
	return false
}

func shorten(name string) string { return strings.ToValidUTF8(name[:min(len(name), maxText)], "") }

// add puts executions, each of some seconds, in the cost of a function.
func (m *Model) add(name string, executions formula, seconds float64) {
	if seconds <= 0 || len(executions) == 0 {
		return
	}
	at := slices.IndexFunc(m.functions, func(f function) bool {
		return f.Name == name && len(f.Seconds)+len(executions) <= maxTerms
	})
	if at < 0 && len(m.functions) >= maxFunctions/2 && name != othersName {
		m.add(othersName, executions, seconds)
		return
	}
	if at < 0 {
		at, m.functions = len(m.functions), append(m.functions, function{Name: name})
	}
	sum := &m.functions[at].Seconds
	for _, t := range executions {
		if like := slices.IndexFunc(*sum, func(old term) bool { return old.Shape.equal(t.Shape) }); like >= 0 {
			(*sum)[like].Scale += t.Scale * seconds
		} else {
			*sum = append(*sum, term{t.Scale * seconds, slices.Clone(t.Shape)})
		}
	}
}

func (s shape) equal(other shape) bool {
	return slices.EqualFunc(s, other, func(a, b factor) bool { return reflect.DeepEqual(a, b) })
}

// dropIdleInputs forgets the inputs that varied and changed nothing, such as a seed.
func (m *Model) dropIdleInputs() {
	usersOf := make([][]*factor, len(m.inputs))
	for _, f := range m.functions {
		for _, t := range f.Seconds {
			for i, used := range t.Shape {
				usersOf[used.Input] = append(usersOf[used.Input], &t.Shape[i])
			}
		}
	}
	var kept []input
	for i, in := range m.inputs {
		for _, user := range usersOf[i] {
			user.Input = len(kept)
		}
		if len(usersOf[i]) > 0 || len(in.Values) == 1 {
			kept = append(kept, in)
		}
	}
	m.inputs = kept
}
