package core

import (
	"path"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
)

// ProgramName gives the base name of what a command runs, past any launcher or interpreter.
// It is empty if the command brings its code along, as `sh -c` does.
func ProgramName(command []string) string {
	for _, word := range command {
		switch name := path.Base(word); {
		case word == "-e" || strings.HasSuffix(word, "c") && len(word) <= len("-euxc") && word[0] == '-':
			return ""
		case strings.HasPrefix(word, "-") || strings.Contains(word, "=") || withoutVersion(name) == "" || IsLauncher(name):
		case strings.Contains(name, "{{") || strings.ContainsAny(name, " \n") || len(name) > api.MaxJobName:
			return ""
		default:
			return name
		}
	}
	return ""
}

func withoutVersion(name string) string { return strings.TrimRight(name, "0123456789.") }

// IsLauncher reports whether a program only runs another, so that its name says nothing about the runtime.
func IsLauncher(name string) bool {
	return slices.Contains([]string{
		"sh", "bash", "dash", "zsh", "python", "pypy", "perl", "ruby", "Rscript", "julia", "node", "java", "octave", "lua", "php",
		"env", "time", "nice", "mpirun", "mpiexec", "srun",
	}, withoutVersion(name))
}
