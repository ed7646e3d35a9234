package command

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestEnvironmentSpellsNamesForAShell(t *testing.T) {
	for _, c := range []struct{ parameters, want []string }{
		{[]string{"from", "to"}, []string{"PARAM_from=1", "PARAM_to=2"}},
		{[]string{"Durée (s)", "α"}, []string{"PARAM_duree_s=1", "PARAM_Duree_s=1", "PARAM_u03b1=2"}},
		{[]string{"a b", "a_b"}, []string{"PARAM_a_b=2"}},
		{[]string{"a b", "a-b"}, nil},
		{[]string{"%", "n"}, []string{"PARAM_n=2"}},
	} {
		if got := Environment(c.parameters, []string{"1", "2"}); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.parameters, got, c.want)
		}
	}
}

func TestAScriptReadsAValueExactlyAndInAnyCase(t *testing.T) {
	const script, value = `printf %s "$PARAM_Label"`, "a, \"b\" $(exit 1)\né"
	parameters := Respell([]string{"LABEL"}, script)
	if err := CheckScript(script, parameters); err != nil {
		t.Fatal(err)
	}
	sh := exec.Command("sh", "-c", script)
	sh.Env = Environment(parameters, []string{value})
	if out, err := sh.Output(); string(out) != value || err != nil {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestScriptNamesLeavesOutWhatNeedNotBeSet(t *testing.T) {
	const script = `# $PARAM_comment
PARAM_own=1
echo $PARAM_b "${PARAM_a}" $PARAM_b $PARAM_own ${PARAM_optional:-0} \$PARAM_escaped $MY_PARAM_other`
	if got := ScriptNames(script); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %q", got)
	}
}

func TestCheckScriptRefusesAVariableThatIsNotSet(t *testing.T) {
	wantError(t, "a slip", CheckScript("echo $PARAM_form", []string{"from"}), "did you mean $PARAM_from?")
	wantError(t, "the index", CheckScript("echo $PARAM_index", []string{"from"}), "$GRIDBROKER_TASK")
	wantError(t, "no sweep", CheckScript("echo $PARAM_from", nil), "add a sweep")
}

func TestScriptNotesWarnOnlyOfANameThatSeemsExpectedReplaced(t *testing.T) {
	for script, want := range map[string]string{
		"echo {{from}} {{from}}":             `nothing is replaced in a script, so {{from}} stays as it is; for the value, write "$PARAM_from"`,
		"echo {{index}}":                     `nothing is replaced in a script, so {{index}} stays as it is; for the value, write "$GRIDBROKER_TASK"`,
		`sed "s/{{from}}/$PARAM_from/" form`: "",
		"docker ps --format '{{.Names}}'":    "",
		"# was {{from}}\ntrue":               "",
	} {
		if got := strings.Join(ScriptNotes(script, []string{"from"}), "\n"); got != want {
			t.Errorf("%q: got %q, want %q", script, got, want)
		}
	}
}
