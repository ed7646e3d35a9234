package matrix

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/units"
)

const (
	maxTasks    = 1_000_000
	maxMachines = 10_000
	maxTimes    = 100_000_000
	// maxSize has room for that many times, with all their digits.
	maxSize = 2 * units.GiB
	// maxAmount is the largest time or price that the planner takes.
	maxAmount = 1e30
)

// A Matrix holds times by task, then by machine. It has at least one of each.
type Matrix [][]float64

// Machines is the number of machines.
func (m Matrix) Machines() int { return len(m[0]) }

// Problem has a kind for each task, and a pool of one slot for each machine, at its price.
func (m Matrix) Problem(prices []float64) ga.Problem {
	problem := ga.Problem{Kinds: make([]ga.Kind, len(m))}
	for task, times := range m {
		problem.Kinds[task] = ga.Kind{Tasks: 1, Times: times}
	}
	for _, price := range prices {
		problem.Pools = append(problem.Pools, ga.Pool{Price: price, Slots: []ga.Slots{{Count: 1}}})
	}
	return problem
}

// ReadFile reads a matrix from a file, plain or gzip.
func ReadFile(path string) (Matrix, error) {
	return textfile.ReadStream(path, func(stream textfile.Stream) (Matrix, error) {
		text, _, err := stream.Open(textfile.Limits{Size: maxSize, Advice: "write fewer digits and spaces"})
		if err != nil {
			return nil, err
		}
		return read(path, text)
	})
}

func read(path string, content io.Reader) (Matrix, error) {
	w := newWords(path, textfile.NewReader(content))
	tasks, machines, err := readHeader(w)
	if err != nil {
		return nil, err
	}
	m := make(Matrix, 0, tasks)
	var block []float64
	for task := range tasks {
		// Rows share blocks, since the allocator would round each up by as much as an eighth.
		const timesPerBlock = 1 << 17
		if len(block) == 0 {
			block = make([]float64, min(tasks-task, timesPerBlock/machines)*machines)
		}
		times := block[:machines:machines]
		block = block[machines:]
		for machine := range times {
			if !w.more {
				return nil, w.errorf("the file ends after %d of its %d x %d times, before that of task %d on machine %d (both from 0)",
					task*machines+machine, tasks, machines, task, machine)
			}
			if times[machine], err = parseTime(w.Bytes()); err != nil {
				return nil, w.errorf("the time of task %d on machine %d (both from 0): %w", task, machine, err)
			}
			w.next()
		}
		m = append(m, times)
	}
	if w.more || w.Err() != nil {
		return nil, w.errorf("there are more than the %d x %d times that the first line announces", tasks, machines)
	}
	return m, nil
}

func readHeader(w *words) (tasks, machines int, err error) {
	const form = "the first line must be the numbers of tasks and of machines, such as `512 16`"
	if !w.more {
		return 0, 0, w.errorf("the file is empty; %s", form)
	}
	line := w.line
	var header []string
	for ; w.more && w.line == line && len(header) <= 3; w.next() {
		header = append(header, w.Text())
	}
	if len(header) == 2 || len(header) == 3 {
		// Atoi gives 0 for text that is not a number, and the largest int on overflow. Both are refused below.
		tasks, _ = strconv.Atoi(header[0])
		machines, _ = strconv.Atoi(header[1])
	}
	switch {
	case tasks < 1 || machines < 1:
		err = textfile.Errorf(w.path, line, "%s, not %.40q", form, strings.Join(header, " "))
	case tasks > maxTasks || machines > maxMachines || tasks*machines > maxTimes:
		err = textfile.Errorf(w.path, line, "%.20s x %.20s is past the limit of %d tasks, %d machines and %d times",
			header[0], header[1], maxTasks, maxMachines, maxTimes)
	}
	return tasks, machines, err
}

// parseTime is ParseAmount, but several times as quick for a plain decimal of up to 15 digits. Its
// digits and its power of ten are then exact as floats, so their quotient is rounded correctly.
func parseTime(word []byte) (float64, error) {
	const exactDigits = 15
	number, digits, point := 0, 0, -1
	for i, b := range word {
		switch {
		case b-'0' <= 9 && digits < exactDigits:
			number, digits = 10*number+int(b-'0'), digits+1
		case b == '.' && point < 0 && len(word) > 1:
			point = i
		default:
			return ParseAmount(string(word))
		}
	}
	if point < 0 {
		return float64(number), nil
	}
	return float64(number) / math.Pow10(digits-point), nil
}

// ParseAmount reads a time or a price.
func ParseAmount(text string) (float64, error) {
	amount, err := strconv.ParseFloat(text, 64)
	if err == nil && amount >= 0 && amount <= maxAmount {
		return math.Abs(amount), nil // not -0
	}
	hint := ""
	if strings.ContainsAny(text, ",;") {
		hint = "; write decimals with a point, and part numbers with spaces"
	}
	return 0, fmt.Errorf("%.40q is not a number from 0 to %g%s", strings.Clone(text), maxAmount, hint)
}
