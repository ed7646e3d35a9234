package command

import (
	"slices"
	"testing"
)

func TestInterpreterReadsTheFirstLineAsLinuxDoes(t *testing.T) {
	for script, want := range map[string][]string{
		"#!/bin/bash\r\necho":             {"/bin/bash"},
		"#! /usr/bin/env  -S python3 -u ": {"/usr/bin/env", "-S python3 -u"},
		"echo\n#!/bin/sh":                 nil,
		"#!\necho":                        nil,
	} {
		if got := Interpreter(script); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", script, got, want)
		}
	}
}

func TestOnlyAShellsScriptIsCheckedForUnsetVariables(t *testing.T) {
	for _, script := range []string{"#!/usr/bin/env python3\nprint(f'costs ${PARAM_price}')", "#!/usr/bin/perl\nprint $PARAM_own"} {
		if err := CheckScript(script, nil); err != nil {
			t.Errorf("%q: %v", script, err)
		}
	}
	wantError(t, "bash", CheckScript("#!/usr/bin/env bash\necho $PARAM_n", nil), "add a sweep")
}
