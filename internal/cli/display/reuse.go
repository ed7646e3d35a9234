package display

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
)

// notReused says why tasks run although the folder has earlier results.
func notReused(groups []api.NotReused) string {
	if len(groups) == 0 {
		return ""
	}
	t := newTable("rll", "TO RUN", "WHY", "TASKS")
	for _, group := range groups {
		var indexes []string
		for _, index := range group.Examples {
			indexes = append(indexes, strconv.Itoa(index))
		}
		t.add(wording.Number(group.Tasks), group.Reason, strings.TrimPrefix(group.Stage+"/", "/")+strings.Join(indexes, ",")+andMore(group.Tasks-len(indexes)))
	}
	return t.String()
}

// andMore ends a list of examples.
func andMore(count int) string {
	if count <= 0 {
		return ""
	}
	return " and " + wording.Number(count) + " more"
}

// Aside says what a fetch into a folder has kept aside, in a line. It is empty for nil.
func Aside(folder string, aside *api.Aside) string {
	if aside == nil {
		return ""
	}
	var kept []string
	if aside.Results > 0 {
		kept = append(kept, wording.Count(aside.Results, "earlier result")+" of tasks that are gone, changed or ran again")
	}
	if aside.Files > 0 {
		names := strings.Join(aside.Examples, ", ") + andMore(aside.Files-len(aside.Examples))
		kept = append(kept, fmt.Sprintf("%s that you edited or added (%s)", wording.Count(aside.Files, "file"), names))
	}
	return Line(fmt.Sprintf("Kept aside in %s: %s.", path.Join(folder, aside.Folder), strings.Join(kept, "; "))) + "\n"
}
