package display

import (
	"fmt"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
)

// oversized says, for each stage, what its tasks asked for and did not use, what that cost, and what to ask for.
func oversized(all []api.Oversized) string {
	var out strings.Builder
	for _, o := range all {
		var asked, used, keys []string
		if o.Enough.Cores < o.Asked.Cores {
			asked = append(asked, wording.Count(o.Asked.Cores, "core"))
			used = append(used, fmt.Sprintf("%.1f cores on average", o.BusyCores))
			keys = append(keys, fmt.Sprint("cores: ", o.Enough.Cores))
		}
		if o.Enough.Memory < o.Asked.Memory {
			asked, used = append(asked, o.Asked.Memory.String()+" of memory"), append(used, roughSize(o.PeakMemory))
		}
		if o.Enough.Memory != o.Asked.Memory {
			keys = append(keys, "memory: "+strings.NewReplacer(" ", "", "iB", "").Replace(o.Enough.Memory.String()))
		}
		tasks, verb, next := "Each task", "asked for", "ask for"
		if o.Tasks > 0 {
			tasks, verb, next = wording.Count(o.Tasks, "task"), "asked for up to", "give such tasks"
		}
		if o.Stage != "" {
			tasks += " of " + Line(o.Stage)
		}
		fmt.Fprintf(&out, "%s %s %s, but none used more than %s.\n", tasks, verb, strings.Join(asked, " and "), strings.Join(used, ", or "))
		switch {
		case o.Cost == nil:
		case *o.Cost == 0:
			out.WriteString("  That cost nothing more at these sites, but smaller tasks find room sooner.\n")
		default:
			fmt.Fprintf(&out, "  What they did not need cost about %s credits.\n", wording.Rough(*o.Cost))
		}
		fmt.Fprintf(&out, "  Next time, %s resources: {%s}\n", next, strings.Join(keys, ", "))
	}
	return out.String()
}
