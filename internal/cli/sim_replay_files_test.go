package cli

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSimReplayWritesAParaverTrace(t *testing.T) {
	b := newSimulator(t)
	const command = "sim replay log.swf --policy gang --quantum 30s --cores-per-node 2 --json"
	if got, want := b.run(t, 0, command+" --paraver t.prv").stdout, b.run(t, 0, command).stdout; got != want {
		t.Errorf("the figures are %s with a trace, and %s without", got, want)
	}
	for name, want := range map[string]string{"t.prv": ":2(2,2):3:1(3:1):", "t.pcf": "\n3 job 3\n", "t.row": "\njob 3\ncore 0\n"} {
		content, _ := os.ReadFile(name)
		wantText(t, string(content), want)
	}
}

func TestSimReplayRefusesBadTraceNamesBeforeItWrites(t *testing.T) {
	b := newSimulator(t)
	write(t, "in.row", backfillLog)
	if err := os.Mkdir("folder.pcf", 0o777); err != nil {
		t.Fatal(err)
	}
	for flags, want := range map[string]string{
		"log.swf --paraver t":                        "ends in .prv",
		"log.swf --paraver t.prv.gz":                 "ends in .prv",
		"in.row --paraver in.prv":                    "would replace in.row",
		"log.swf --paraver t.prv --jobs-csv ./t.pcf": "would both write t.pcf",
		"log.swf --paraver missing/t.prv":            "no such file",
		"log.swf --paraver folder.prv":               "folder.pcf: is a directory",
	} {
		wantText(t, b.run(t, exitUsage, "sim replay "+flags).stderr, want)
	}
	if written, _ := filepath.Glob("*.prv"); written != nil {
		t.Errorf("it wrote %v", written)
	}
}
