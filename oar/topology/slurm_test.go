package topology

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestParseSlurm(t *testing.T) {
	want := Spec{Kind: Edges, Switches: []string{"s0", "s1", "top"}, Links: []Link{
		{From: "tux0", To: "s0"}, {From: "tux1", To: "s0"}, {From: "gpu", To: "s1"}, {From: "s0", To: "top"}, {From: "s1", To: "top"},
	}}
	for _, text := range []string{
		"SwitchName=s0 Nodes=tux[0-1]\nSwitchName=s1 Nodes=gpu\nSwitchName=top Switches=s[0-1]",
		"# racks\r\n\r\n  switchname = s0\tNODES=tux0,\\\r\ntux1 # old\r\nSwitchName=s1 Nodes=\"gpu\" LinkSpeed=900\r\nSwitchName=top \\\r\n  Switches=s0,s1\r\n",
		"SwitchName=s0 Level=0 LinkSpeed=1 Nodes=tux[0-1]\nSwitchName=s1 Level=0 LinkSpeed=1 Nodes=gpu\n" +
			"SwitchName=top Level=1 LinkSpeed=1 Nodes=gpu,tux[0-1] Switches=s[0-1]\n",
	} {
		spec, nodes, err := ParseSlurm(text)
		if err != nil || !reflect.DeepEqual(spec, want) || !slices.Equal(nodes, []string{"tux0", "tux1", "gpu"}) {
			t.Errorf("%q gives %+v, %v, %v", text, spec, nodes, err)
		}
	}
}

func TestParseSlurmNamesTheLine(t *testing.T) {
	for line, want := range map[string]string{
		"Nodes=b":                                "SwitchName is missing",
		"SwitchName=s Nodes=b":                   "already defined on line 1",
		"SwitchName=t":                           "neither Nodes nor Switches",
		"SwitchName=t Nodes=b Switches=s":        "both Nodes and Switches",
		"SwitchName=t Level=1 Nodes=a":           "its Switches are missing",
		"SwitchName=t Switches=u":                `unknown switch "u"`,
		"SwitchName=t Switches=t":                "linked to itself",
		"SwitchName=t Nodes=s":                   "is a switch",
		"SwitchName=t Nodes=b, c":                "is not Key=Value",
		"SwitchName=t Nodes=b Nodes=c":           "given twice",
		"BlockName=t Nodes=b":                    `unknown key "BlockName"`,
		"SwitchName=t Nodes=b[1-2":               "unmatched bracket",
		"SwitchName=t Nodes=b[2-1]":              "bad range",
		"SwitchName=t Nodes=b[0-9999]c[0-99999]": "too many names",
	} {
		_, _, err := ParseSlurm("SwitchName=s \\\n Nodes=a\n" + line)
		if err == nil || !strings.HasPrefix(err.Error(), "line 3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q on line 3", line, err, want)
		}
	}
}

func TestExpandHostlist(t *testing.T) {
	const list = "tux[9-10,12],r[1-2]n[09-10]-ib,login"
	want := strings.Fields("tux9 tux10 tux12 r1n09-ib r1n10-ib r2n09-ib r2n10-ib login")
	if got, err := ExpandHostlist(list, len(want)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := ExpandHostlist(list, len(want)-1); err == nil {
		t.Error("a list past the limit was accepted")
	}
}

func TestEachTopSwitchIsAFabric(t *testing.T) {
	const leaves = "SwitchName=a Nodes=n[0-1]\nSwitchName=b Nodes=n2\nSwitchName=c Nodes=n3\n"
	for above, want := range map[string][][]int{
		"":                          {{0, 1}, {2}, {3}},
		"SwitchName=r Switches=a,c": {{2}, {0, 1, 3}},
		"SwitchName=r Switches=a,b\nSwitchName=s Switches=b,c":   {{0, 1, 2}, {2, 3}},
		"SwitchName=r Switches=a,b\nSwitchName=s Switches=a,b,c": nil,
	} {
		spec, nodes, err := ParseSlurm(leaves + above)
		if err != nil {
			t.Fatal(err)
		}
		if g, err := spec.Build(nodes); err != nil || !reflect.DeepEqual(g.Fabrics(), want) || g.Hops(0, 1) != 2 {
			t.Errorf("%q gives %+v, %v", above, spec.Fabrics, err)
		}
	}
}
