package experiment

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/testbed/internal/report"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
)

const maxSeeds, maxFirstSeed = 1000, 1_000_000_000

// Options override an experiment file. Zero values leave it as it is.
type Options struct {
	// Seeds is the number of repetitions.
	Seeds int
	// FirstSeed is the seed of the first repetition, and the others count up from it. Zero is 1.
	FirstSeed int
	// Trace is the path of a log. The log replaces the workloads, and its machine replaces the platforms.
	// Only the kind "policies" takes it.
	Trace string
	// TraceCores replaces the size that Trace gives to its machine.
	TraceCores int
}

// Experiment is a checked experiment file, with the logs that it names.
type Experiment struct{ study study.Study }

// Load reads an experiment file.
func Load(path string, options Options) (*Experiment, error) {
	if options.Seeds < 0 || options.Seeds > maxSeeds {
		return nil, fmt.Errorf("%d seeds are out of range; give from 1 to %d", options.Seeds, maxSeeds)
	}
	if options.FirstSeed < 0 || options.FirstSeed > maxFirstSeed {
		return nil, fmt.Errorf("the first seed, %d, is out of range; give from 1 to %d", options.FirstSeed, maxFirstSeed)
	}
	file, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	kind, err := readKind(file)
	if err != nil {
		return nil, err
	}
	design := kinds()[kind]
	name, description, seeds := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "", 1
	readers := design.Readers(filepath.Dir(path))
	readers["kind"] = yamlfile.Into(&kind, parseKind)
	readers["name"] = yamlfile.Into(&name, yamlfile.AsTyped)
	readers["description"] = yamlfile.Into(&description, yamlfile.AsTyped)
	readers["seeds"] = yamlfile.Into(&seeds, yamlfile.Between(1, maxSeeds))
	if err := file.Decode(yamlfile.Keys{Readers: readers}); err != nil {
		return nil, err
	}
	if options.Trace != "" {
		replays, ok := design.(traceUser)
		if !ok {
			return nil, file.Find("kind").Errorf("a %s experiment makes its own jobs; leave out --trace", kind)
		}
		replays.UseTrace(options.Trace, options.TraceCores)
	}
	if err := design.Complete(file); err != nil {
		return nil, err
	}
	s, err := design.Study(study.Seeds{First: uint64(cmp.Or(options.FirstSeed, 1)), Count: cmp.Or(options.Seeds, seeds)})
	if err != nil {
		return nil, err
	}
	s.Name, s.Description = name, description
	return &Experiment{s}, nil
}

// Result sums up the files that Run wrote.
type Result struct {
	// Summary is the content of summary.json.
	Summary []byte
	// Page is the path of report.html.
	Page string
	// Headline has a header, and then each configuration's main figures, for people to read.
	Headline [][]string
}

// Run simulates in parallel, and writes the report in dir, over any earlier
// one. It calls progress, which may be nil, at the start and as each run ends.
func (e *Experiment) Run(ctx context.Context, dir string, progress func(done, total int)) (Result, error) {
	reported := -1
	return e.Follow(ctx, dir, func(p Progress) {
		if progress != nil && p.Done > reported {
			reported = p.Done
			progress(p.Done, p.Total)
		}
	})
}

// Progress says how far an experiment has come.
type Progress struct {
	// Done runs have ended, of Total.
	Done, Total int
	// Percent also counts the finished part of each run of the packet model that is under way.
	Percent int
}

// Follow is Run for those who want progress within long runs too. It calls progress at the start and at each change.
func (e *Experiment) Follow(ctx context.Context, dir string, progress func(Progress)) (Result, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return Result{}, textfile.PathError(dir, err)
	}
	rows, err := e.study.Run(ctx, func(p study.Progress) { progress(Progress(p)) })
	if err != nil {
		return Result{}, err
	}
	files, err := report.New(e.study, rows)
	if err != nil {
		return Result{}, err
	}
	return Result{files[report.SummaryFile], filepath.Join(dir, report.PageFile), report.Headline(e.study, rows)}, files.Save(ctx, dir, e.study)
}
