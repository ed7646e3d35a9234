package economystudy

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

// Each part of a scenario has its own stream of random numbers, so that a change to one part leaves the others alone.
const (
	priceStream = iota + 1
	applicationStream
	localStream
	failureStream
	affinityStream
	hardshipStream
	capStream
	greedStream
)

const (
	// overtime is how long after the last deadline a run may go on.
	overtime = 24 * time.Hour

	meanUptime                    = 24 * time.Hour
	shortestOutage, longestOutage = time.Hour, 3 * time.Hour
)

// scenario is the input that a seed gives. It is the same for every configuration of one mix.
type scenario struct {
	seed         uint64
	grid         sites.Grid
	applications []application
	// length is the most that a run lasts, after its warm-up.
	length time.Duration
}

func (d *Design) scenario(seed uint64, m mix) scenario {
	s := scenario{seed: seed, grid: sites.Grid{Sites: slices.Clone(d.grid.Sites)}}
	prices := s.stream(priceStream)
	for i := range s.grid.Sites {
		clusters := slices.Clone(s.grid.Sites[i].Clusters)
		for j := range clusters {
			clusters[j].Price = scale(clusters[j].Price, uniform(prices, 0.7, 1.3))
		}
		s.grid.Sites[i].Clusters = clusters
	}
	s.applications = generator{
		Design: d, mix: m, grid: clustersOf(s.grid),
		random: s.stream(applicationStream), affinities: s.stream(affinityStream), hardships: s.stream(hardshipStream), caps: s.stream(capStream),
	}.applications()
	s.length = d.arrivals + overtime
	for _, app := range s.applications {
		s.length = max(s.length, app.arrival+app.deadline+overtime)
	}
	return s
}

func (s scenario) stream(number uint64) *rand.Rand { return rand.New(rand.NewPCG(s.seed, number)) }

// localJobs gives the fewest jobs of the model that keep a cluster at a load for a period.
func localJobs(cluster sites.Cluster, load float64, period time.Duration, seed uint64) ([]workload.Job, error) {
	model := workload.Model{Cores: coresOf(cluster), Load: load, Seed: seed}
	for model.Jobs = 256; ; model.Jobs *= 2 {
		drawn, err := workload.Generate(model)
		if err != nil {
			return nil, err
		}
		wanted := load * float64(model.Cores) * period.Hours()
		for i, job := range drawn.Jobs {
			wanted -= float64(job.Cores) * job.Run.Hours()
			if wanted <= 0 {
				model.Jobs = i + 1
				drawn, err = workload.Generate(model)
				return drawn.Jobs, err
			}
		}
	}
}

// outage is a time when a site is down. It counts from the end of the warm-up.
type outage struct {
	site        int
	from, until time.Duration
}

func (s scenario) outages() (all []outage) {
	random := s.stream(failureStream)
	uptime := func() time.Duration { return scale(meanUptime, random.ExpFloat64()) }
	for site := range s.grid.Sites {
		for from := uptime(); from < s.length; {
			until := from + time.Duration(uniform(random, float64(shortestOutage), float64(longestOutage)))
			all, from = append(all, outage{site, from, until}), until+uptime()
		}
	}
	return all
}
