package batch

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/base/lazy"
)

// export is what --export passes on of the submitter's environment.
type export struct {
	all bool
	// listed has names, and NAME=VALUE.
	listed []string
}

var exported = lazy.Regexp(`^[A-Za-z_]\w*(=|$)`)

func parseExport(text string) (e export, _ error) {
	for item := range strings.SplitSeq(text, ",") {
		switch upper := strings.ToUpper(item); {
		case upper == "ALL":
			e.all = true
		case upper == "NONE" || upper == "NIL":
		case !exported().MatchString(item):
			return e, fmt.Errorf("%.80q is not a variable; write ALL, NONE, NAME or NAME=VALUE, with commas between", item)
		default:
			e.listed = append(e.listed, item)
		}
	}
	return e, nil
}

// ofSession matches the variables that describe the submitter's login, machine or own job, and so would be wrong in another job.
var ofSession = lazy.Regexp(`^((GRIDBROKER|SLURM|SLURMD|SBATCH|SRUN|OAR|PMI|PMIX|SSH|TMUX|XDG_SESSION|DBUS|VSCODE|TERM)_.*|` +
	`_|PWD|OLDPWD|SHLVL|HOSTNAME|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|TMUX|STY|WINDOWID|GPG_TTY|COLUMNS|LINES|XDG_RUNTIME_DIR|KRB5CCNAME|` +
	`(CUDA|ROCR|HIP)_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|ZE_AFFINITY_MASK)$`)

// exportEnvironment gives the job the submitter's variables. The broker and the sites
// store them, so one that is named like a secret goes only if the script names it.
func (s *slurmReader) exportEnvironment() {
	passed := map[string]string{}
	var secrets, garbled, overrides []string
	for _, variable := range s.by.Environment {
		switch name, value, _ := strings.Cut(variable, "="); {
		case strings.HasPrefix(name, "SBATCH_"):
			overrides = append(overrides, name)
		case name == "" || ofSession().MatchString(name) || !s.export.all && !slices.Contains(s.export.listed, name):
		case !utf8.ValidString(variable):
			garbled = append(garbled, printable(name))
		case environ.IsSecret(name) && !strings.Contains(s.Script, name):
			secrets = append(secrets, name)
		default:
			passed[name] = value
		}
	}
	for _, item := range s.export.listed {
		if name, value, given := strings.Cut(item, "="); given {
			s.Batch.Variables[name] = value
		}
	}
	s.Batch.Environment = passed
	s.noteVariables(overrides, "these variables have no effect, so write them as #SBATCH lines: ")
	s.noteVariables(garbled, "these variables are not passed on, as they are not UTF-8: ")
	s.noteVariables(secrets, "these variables look like secrets, and are passed on only if the script names them, as in --export=ALL,NAME: ")
}

func (s *slurmReader) noteVariables(names []string, text string) {
	if len(names) > 0 {
		s.Notes = append(s.Notes, text+strings.Join(slices.Sorted(slices.Values(names)), ", "))
	}
}
