package sweep

import (
	"strings"
	"testing"
)

// tasksOf gives the rows that a file yields, as in "a/1 b/2", and its notes.
func tasksOf(t *testing.T, content, names string) (tasks, notes string, err error) {
	t.Helper()
	s, list, err := read(t, content, strings.Fields(names)...)
	if err != nil {
		return "", "", err
	}
	return allTasks(s), strings.Join(list, "\n"), nil
}

func TestATableAsPeopleTypeItGivesTheTasksThatTheyMeant(t *testing.T) {
	const sheet = "[Header],,\nDescription,May,\n,,\n[Data],,\nid,index,Description\nA1,ACGT,x\nA2,TTGA,y\n[Settings],,\nAdapter,CTGT,\n"
	for _, c := range []struct{ content, names, tasks, note string }{
		{"organ,file\nliver,l.fq\n#kidney,k.fq\nlung,u.fq\n", "organ", "liver/l.fq lung/u.fq", "s.csv:3: this line is a comment"},
		{"# organ,n\norgan,n\n # later,\"maybe\nliver,1\nlung,\"2\"\n# the end", "organ", "liver/1 lung/2", "2 such lines"},
		{"a, b\n# x,y\n1, 2\n", "b", "1/2", ""},
		{"a,b\n\"# one, two\",\n1,2\n", "a", "1/2", ""},
		{"from,to\n#100,199\n200,299\n#300000,4\n", "from", "200/299", ""},
		{"from,to\n#100,199\n200,299\n", "", "200/299", ""},
		{"organ\n#kidney\nlung\n", "organ", "lung", ""},
		{"#organ,file\nliver,l.fq\n#kidney,k.fq\nlung,u.fq\n", "organ", "liver/l.fq lung/u.fq", ""},
		{"# by a tool\n#SampleID\tsite\n#q2:types\tcategorical\nA\tgut\n", "site", "A/gut", ""},
		{strings.Repeat("##contig=<ID=1,length=9>\n", 200) + "#CHROM\tPOS\nchr1\t5\n", "chrom", "chr1/5", ""},
		{"# x,y\n1,2\n3,4\n", "", "1/2 3/4", ""},
		{"#,name\n1,a\n", "name", "1/a", ""},
		{"# by me, today\nx,y\n1,2\n", "", "1/2", ""},
		{"colour,n\n#ff0000,1\n#000,2\n# dull\n##00ff00,3\n", "colour", "#ff0000/1 #000/2", ""},
		{"colour,n\nred,#1\n\"#ff0000\",#2\n", "colour", "red/#1 #ff0000/#2", ""},
		{sheet, "id", "A1/ACGT/x A2/TTGA/y", "the section [Data]"},
		{sheet, "index", "A1/ACGT/x A2/TTGA/y", ""},
		{sheet, "description", "A1/ACGT/x A2/TTGA/y", ""},
		{sheet, "", "A1/ACGT/x A2/TTGA/y", ""},
		{"[Lab_Data]\nid,lane\nA,1\n\n[Cloud_Data]\nid,project\nA,p\n", "id lane", "A/1", ""},
		{"tag\n[a]\n[b]\n", "tag", "[a] [b]", ""},
		{"```\n| a | b |\n|---|--:|\n| x | 2 |\n```\n", "a", "x/2", ""},
		{"id,t,v\n,(s),m/s\na,1,2\n", "t", "a/1/2", "s.csv:2: this row belongs to the header"},
		{"id;n;x\na;1;0,5\nb;2;1\nTotal;3;1,5\n", "id", "a/1/0,5 b/2/1", "s.csv:4: this row holds totals"},
		{"depth,features\nNone,auto\n5,3\n", "depth", "None/auto 5/3", ""},
		{"id\ncontrol\n1\n2\n", "id", "control 1 2", ""},
		{"op,n\nmin,5\nmax,5\nsum,5\n", "op", "min/5 max/5 sum/5", ""},
		{"rna\npolyA\ntotal\n", "rna", "polyA total", ""},
		{"x1\ny2\n", "x1", "y2", ""},
		{"organ\nliver\n", "", "liver", "s.csv:1: this line is taken as the header"},
	} {
		tasks, notes, err := tasksOf(t, c.content, c.names)
		if tasks != c.tasks || !strings.Contains(notes, c.note) || err != nil {
			t.Errorf("%.90q with %q: got %q, %q, %v; want %q, %q", c.content, c.names, tasks, notes, err, c.tasks, c.note)
		}
	}
}

func TestATableThatCouldMeanTwoThingsIsRefusedWithTheCause(t *testing.T) {
	for _, c := range []struct{ content, names, want string }{
		{"RUN0001\nRUN0002\n", "", "s.csv:1: there is no header"},
		{"RUN0001\nRUN0002\n", "id", "s.csv:1: there is no header"},
		{"# the runs of May\nreads/a.fq\nreads/b.fq\n", "", "s.csv:2: there is no header"},
		{"100 5 fast\n200 6 slow\n", "", "s.csv:1: there is no header"},
		{"liver,1\nlung,2\n", "", "s.csv:1: there is no header"},
		{"liver\nlung\n", "organ", `no column is named "organ", as the header is "liver"`},
		{"a,b\n1,2\n# c, d\n3,4\n", "d", `no column is named "d"`},
		{"#organ,side\nliver,right\nlung,left\n", "", "s.csv:1: the header could be this line or line 2"},
		{"colour\nred\n#ff0000\n", "colour", `s.csv:3: "#ff0000" could be a value, or start a comment`},
		{"n\n#100\n#200\n", "n", `s.csv:2: "#100" could be a value`},
		{"tag\n#go\n#rust\n", "tag", "s.csv:2: every row starts with #"},
		{"# nothing\n", "", "has only comments"},
		{"[A]\nid\nx\n[B]\nid\ny\n", "id", "s.csv:4: the tasks could be those of [A] or of [B]"},
		{strings.Repeat("[A]\n", 200), "", "s.csv:101: the file has more than the limit of 100 sections"},
		{"id,mass\nname,kg\na,1\n", "id", "s.csv:2: this row could hold units"},
		{"id,a,b\n,-,-\nx,1,2\n", "a", "s.csv:2: this row could hold units"},
		{"a,b\nfurlongs,stone\n1,2\n", "a", "s.csv:2: this row could hold units"},
		{"id,n\na,1\nb,2\ntotal,7\n", "id", "s.csv:4: this row could hold totals"},
		{"id,n\na,1\nb,2\n,3\n", "id", "s.csv:4: this row could hold totals"},
		{"seed,n\n1,1\n2,2\nMean,1.5\n", "n", "s.csv:4: this row could hold totals"},
	} {
		_, _, err := tasksOf(t, c.content, c.names)
		wantError(t, c.content, err, c.want)
	}
}
