package launch

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/environ"
)

// Step is what a task wants run on a node. All of it is the task's word, so it takes effect only inside the confinement.
type Step struct {
	Command     []string
	Environment environ.List
	Folder      string
}

// afterProlog is shell text that applies the task prolog as Slurm would, and then becomes the command.
const afterProlog = `if [ -n "$SLURM_TASK_PROLOG" ]; then while read -r _verb _rest; do case $_verb in export) export "$_rest";; unset) unset "$_rest";; esac; done <<END
$("$SLURM_TASK_PROLOG" </dev/null)
END
fi; exec "$@"`

// stepPrefixes start the names of the variables that a manager sets for each process.
var stepPrefixes = []string{"SLURM_", "SLURMD_", "PMI_", "PMIX_", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"}

func (s Step) write(folder string) (path string, _ error) {
	file, err := os.CreateTemp(folder, "step-")
	if err != nil {
		return "", err
	}
	return file.Name(), cmp.Or(json.NewEncoder(file).Encode(s), file.Close())
}

// ReadStep reads the file that a [Server] has named, and adds what the manager says in this process's environment.
func ReadStep(path string) (s Step, _ error) {
	text, err := os.ReadFile(path)
	if err = cmp.Or(err, json.Unmarshal(text, &s)); err != nil {
		return s, err
	}
	for _, variable := range os.Environ() {
		name := nameOf(variable)
		ofManager := slices.ContainsFunc(stepPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		if ofManager && !environ.IsSecret(name) {
			s.Environment = append(slices.DeleteFunc(s.Environment, func(old string) bool { return nameOf(old) == name }), variable)
		}
	}
	// Bash passes on the functions that it has inherited, which sh may drop.
	shell, err := environ.List{"PATH=/usr/bin:/bin"}.LookPath("bash")
	if err != nil {
		shell = "/bin/sh"
	}
	s.Command = append([]string{shell, "-c", afterProlog, srun}, s.Command...)
	return s, nil
}

func nameOf(variable string) string {
	name, _, _ := strings.Cut(variable, "=")
	return name
}
