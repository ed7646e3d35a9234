package core

import (
	"strings"
	"testing"
)

func TestProgramName(t *testing.T) {
	for command, want := range map[string]string{
		"./simulate {{n}}": "simulate", "/opt/bin/blastp -c 3": "blastp", "python3.12 -u tools/train.py --fast": "train.py",
		"env A=1 mpirun -np 4 ./wave": "wave", "java -jar model.jar": "model.jar",
		"sh -c true": "", "bash -ec true": "", "perl -e 1": "", "./{{tool}} x": "", "python3": "", "": "",
	} {
		if got := ProgramName(strings.Fields(command)); got != want {
			t.Errorf("%q runs %q, want %q", command, got, want)
		}
	}
}
