package application

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/units"
)

const (
	maxInputs    = 100_000
	maxInputSize = 64 * units.GiB // all together
	maxOutputs   = 1000
	maxPathSize  = 1000
	maxBaseSize  = 255
)

var (
	errTooManyInputs  = errors.New("there are more than the limit of 100,000 files and folders; list fewer, or pack them in an archive")
	errInputsTooLarge = fmt.Errorf("the files add up to more than the limit of %s; keep large data on the sites, and use {{data.NAME}}", maxInputSize)
)

func checkInputs(inputs []api.Input) error {
	if len(inputs) > maxInputs {
		return errTooManyInputs
	}
	var total units.Bytes
	sizes := make(map[string]units.Bytes, len(inputs))
	for _, input := range inputs {
		if err := checkInput(input); err != nil {
			return err
		}
		if input.Size > maxInputSize-total {
			return errInputsTooLarge
		}
		if size, seen := sizes[input.Checksum]; seen && size != input.Size {
			return fmt.Errorf("%q has the checksum of another input, but not its size", input.Path)
		}
		total, sizes[input.Checksum] = total+input.Size, input.Size
	}
	return checkCollisions(inputs)
}

func checkInput(input api.Input) error {
	if err := checkPath(input.Path); err != nil {
		return err
	}
	switch {
	case input.Mode&^(fs.ModePerm|fs.ModeDir) != 0:
		return fmt.Errorf("%q has the mode %s; only plain files and folders, with their permissions, can be inputs", input.Path, input.Mode)
	case input.Mode.IsDir() && (input.Size != 0 || input.Checksum != ""):
		return fmt.Errorf("%q is a folder, so it can have no size and no checksum", input.Path)
	case input.Size < 0:
		return fmt.Errorf("%q has a negative size", input.Path)
	case !input.Mode.IsDir() && !checksum.Valid(input.Checksum):
		return fmt.Errorf("%q needs a checksum: its SHA-256, in lower-case hex", input.Path)
	}
	return nil
}

// checkCollisions refuses inputs that one folder could not hold together.
func checkCollisions(inputs []api.Input) error {
	isFile := make(map[string]bool, len(inputs))
	for _, input := range inputs {
		if _, repeated := isFile[input.Path]; repeated {
			return fmt.Errorf("%q is there twice", input.Path)
		}
		isFile[input.Path] = !input.Mode.IsDir()
	}
	for _, input := range inputs {
		for end, c := range input.Path {
			if c == '/' && isFile[input.Path[:end]] {
				return fmt.Errorf("%q would be both a file and the folder of %q; rename one", input.Path[:end], input.Path)
			}
		}
	}
	return nil
}

// checkPath refuses all but the shortest path to something inside a task's folder.
func checkPath(name string) error {
	parts := strings.Split(name, "/")
	if len(name) > maxPathSize || slices.ContainsFunc(parts, func(part string) bool { return len(part) > maxBaseSize }) {
		return fmt.Errorf("%.40q... is longer than the limit of %d bytes, or %d for each part", name, maxPathSize, maxBaseSize)
	}
	if err := checkPrintable(name); err != nil {
		return err
	}
	switch {
	case path.IsAbs(name) || slices.Contains(parts, ".."):
		return fmt.Errorf("%q is outside the task's folder; give a path inside it, with no .. and no leading /", name)
	case name == "." || !fs.ValidPath(name):
		return fmt.Errorf("%q is not a path inside the task's folder; write it like plots/a.png", name)
	}
	return nil
}

func checkOutputs(patterns, parameters []string) error {
	if len(patterns) > maxOutputs {
		return fmt.Errorf("there are more than the limit of %d patterns; name their folder instead", maxOutputs)
	}
	for _, pattern := range patterns {
		if err := checkOutput(pattern); err != nil {
			return err
		}
	}
	_, err := command.Compile(patterns, parameters)
	return err
}

func checkOutput(pattern string) error {
	if err := checkPath(pattern); err != nil {
		return err
	}
	if first, _, _ := strings.Cut(pattern, "/"); first == "stdout" || first == "stderr" {
		return fmt.Errorf("%q is the name under which the task's own %s is kept; give the file another name, or remove it from the list", first, first)
	}
	return checkPattern(pattern)
}

// checkPattern checks a pattern of inputs or of outputs.
func checkPattern(pattern string) error {
	if !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf(`%q is not a valid pattern; close each [ and {, or write \[ or \{ for the character itself`, pattern)
	}
	return nil
}
