package batchjob

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/gridbroker/gridbroker/broker/api"
)

//go:embed tools/*.sh
var toolTexts embed.FS

const (
	// stepProlog runs before each process of a real srun.
	stepProlog = "step-prolog"
	// hostFile has a line for each process that mpirun starts.
	hostFile = "hosts"
)

func (l Lease) tools() string { return filepath.Join(l.Scratch, "batch-tools") }

// standIns gives the file of tools/ for each command that gets a stand-in.
func (l Lease) standIns(lease variables) map[string]string {
	switch {
	case l.Program.Batch.Manager == api.BatchOAR && lease["OAR_JOB_ID"] != "":
		return map[string]string{"oarsh": "oarsh", "oarstat": "query"}
	case l.Program.Batch.Manager == api.BatchOAR:
		return map[string]string{"oarsh": "oarsh"}
	case lease["SLURM_JOB_ID"] != "":
		return map[string]string{"srun": "srun", stepProlog: stepProlog, "scontrol": "query", "squeue": "query", "sacct": "query", "sstat": "query"}
	}
	return map[string]string{"srun": "srun", "scontrol": "scontrol", "oarsh": "oarsh", "rank": "rank"}
}

// WriteTools writes the stand-ins. It must be called before any task starts, as a file that is being written cannot be run.
func (l Lease) WriteTools() error {
	if err := os.Mkdir(l.tools(), 0o755); err != nil {
		return err
	}
	lease := variablesOf(l.Environment)
	header := "#!" + l.Bash + "\n"
	for _, variable := range (variables{
		"tools": l.tools(), "lease_path": lease["PATH"], "first_host": l.Hosts[0].Name,
		"slurm_job": lease["SLURM_JOB_ID"], "slurm_memory": lease["SLURM_MEM_PER_NODE"], "oar_job": lease["OAR_JOB_ID"],
	}).list() {
		name, value, _ := strings.Cut(variable, "=")
		header += "_" + name + "=" + shellescape.Quote(value) + "\n"
	}
	common, _ := toolTexts.ReadFile("tools/common.sh")
	for name, file := range l.standIns(lease) {
		body, err := toolTexts.ReadFile("tools/" + file + ".sh")
		if err == nil {
			err = os.WriteFile(filepath.Join(l.tools(), name), []byte(header+string(common)+string(body)), 0o555)
		}
		if err != nil {
			return fmt.Errorf("write the stand-in for %s: %w", name, err)
		}
	}
	var hosts strings.Builder
	for i, count := range l.processes() {
		hosts.WriteString(strings.Repeat(l.Hosts[i].Name+"\n", count))
	}
	return os.WriteFile(filepath.Join(l.tools(), hostFile), []byte(hosts.String()), 0o444)
}

// offerTools puts the stand-ins first on the PATH. A login shell or a module may replace
// that, so the commands that start processes are bash functions too, which put them first again.
func (l Lease) offerTools(v variables) {
	v["PATH"] = l.tools() + ":" + v["PATH"]
	for _, name := range []string{"srun", "scontrol", "oarsh", "mpirun", "mpiexec"} {
		_, missing := os.Stat(filepath.Join(l.tools(), name))
		if missing == nil || strings.HasPrefix(name, "mpi") && l.Program.Batch.Manager == api.BatchSlurm {
			v["BASH_FUNC_"+name+"%%"] = fmt.Sprintf(`() { PATH=%s:$PATH command %s "$@"; }`, shellescape.Quote(l.tools()), name)
		}
	}
}
