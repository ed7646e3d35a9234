package economystudy

import (
	"fmt"
	"slices"

	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/testbed/internal/study"
)

// question is one of the comparisons that an experiment makes. The file and the report call it a study.
type question string

const (
	algorithmsStudy  question = "algorithms"
	pricingStudy     question = "pricing"
	estimatesStudy   question = "estimates"
	replanningStudy  question = "replanning"
	hardStudy        question = "hard"
	hurriedStudy     question = "hurried"
	capsStudy        question = "caps"
	checkpointsStudy question = "checkpoints"
	greedyStudy      question = "greedy"
)

func parseQuestion(text string) (question, error) {
	if q := question(text); slices.Contains([]question{algorithmsStudy, pricingStudy, estimatesStudy, replanningStudy, hardStudy, hurriedStudy, capsStudy, checkpointsStudy, greedyStudy}, q) {
		return q, nil
	}
	return "", fmt.Errorf("%q is not a study; use algorithms, pricing, estimates, replanning, hard, hurried, caps, checkpoints or greedy", text)
}

type pricing string

const (
	fixedPrices   pricing = "fixed"
	demandPrices  pricing = "demand"
	auctionPrices pricing = "auction"
)

// estimates says what the broker takes a task's time from.
type estimates string

const (
	learnedEstimates estimates = "learned"
	usersEstimates   estimates = "users"
	exactEstimates   estimates = "exact"
)

// mix is the sort of applications that arrive.
type mix string

const (
	usualMix mix = "usual"
	// hardMix has budgets that are too small, stages with a wide scatter, and speeds that differ by stage.
	hardMix mix = "hard"
	// hurriedMix wants the earliest end, and has speeds that differ by stage.
	hurriedMix mix = "hurried"
	// cappedMix has a budget for each of a few sites, and fewSitesMix one budget for the same sites.
	cappedMix   mix = "a cap for each site"
	fewSitesMix mix = "one budget"
	// longMix has tasks of hours, on best-effort cores.
	longMix mix = "long"
)

// hardJobLimit is how many of the broker's jobs a site takes at a time in the hard study.
const hardJobLimit = 500

// configuration has every setting in which two runs of one seed can differ.
type configuration struct {
	algorithm                         ga.Algorithm
	load                              float64
	pricing                           pricing
	estimates                         estimates
	mix                               mix
	replanning, failures, checkpoints bool
	// jobLimit caps the leases of each site. Zero leaves the grid as it is.
	jobLimit int
	// greedy adds an account that would take the whole grid.
	greedy bool
}

func usual(algorithm ga.Algorithm, load float64) configuration {
	return configuration{algorithm: algorithm, load: load, pricing: fixedPrices, estimates: learnedEstimates, mix: usualMix, replanning: true}
}

func (d *Design) configurations(q question) (all []configuration) {
	c := usual(ga.GA, d.studyLoad)
	switch q {
	case algorithmsStudy:
		for _, load := range d.loads {
			for _, algorithm := range d.algorithms {
				all = append(all, usual(algorithm, load))
			}
		}
	case pricingStudy:
		for _, c.pricing = range []pricing{fixedPrices, demandPrices, auctionPrices} {
			all = append(all, c)
		}
	case estimatesStudy:
		for _, c.estimates = range []estimates{learnedEstimates, usersEstimates, exactEstimates} {
			all = append(all, c)
		}
	case replanningStudy:
		for _, c.failures = range []bool{false, true} {
			for _, c.replanning = range []bool{true, false} {
				all = append(all, c)
			}
		}
	case hardStudy:
		c.mix, c.failures, c.jobLimit = hardMix, true, hardJobLimit
		all = []configuration{c, c.with(ga.DBC)}
	case hurriedStudy:
		c.mix = hurriedMix
		all = []configuration{c, c.with(ga.DBC)}
	case capsStudy:
		for _, c.mix = range []mix{cappedMix, fewSitesMix} {
			all = append(all, c)
		}
	case checkpointsStudy:
		c.mix, c.failures = longMix, true
		for _, c.checkpoints = range []bool{true, false} {
			all = append(all, c)
		}
	case greedyStudy:
		for _, c.greedy = range []bool{false, true} {
			all = append(all, c)
		}
	}
	return all
}

func (c configuration) with(algorithm ga.Algorithm) configuration {
	c.algorithm = algorithm
	return c
}

func (c configuration) settings(q question) []study.Setting {
	return []study.Setting{
		{Key: "study", Value: string(q)}, {Key: "algorithm", Value: string(c.algorithm)}, {Key: "load", Value: c.load},
		{Key: "pricing", Value: string(c.pricing)}, {Key: "estimates", Value: string(c.estimates)},
		{Key: "caps", Value: study.OnOrOff(c.mix == cappedMix)}, {Key: "checkpoints", Value: study.OnOrOff(c.checkpoints)},
		{Key: "replanning", Value: study.OnOrOff(c.replanning)}, {Key: "failures", Value: study.OnOrOff(c.failures)}, {Key: "greedy", Value: study.OnOrOff(c.greedy)},
	}
}

// name distinguishes a configuration from the others of its study.
func (c configuration) name(q question) string {
	switch q {
	case pricingStudy:
		return string(c.pricing)
	case capsStudy:
		return string(c.mix)
	case checkpointsStudy:
		return fmt.Sprint("checkpoints ", study.OnOrOff(c.checkpoints))
	case greedyStudy:
		return fmt.Sprint("greedy account ", study.OnOrOff(c.greedy))
	case estimatesStudy:
		return string(c.estimates)
	case replanningStudy:
		return fmt.Sprintf("replanning %s, failures %s", study.OnOrOff(c.replanning), study.OnOrOff(c.failures))
	}
	return fmt.Sprintf("%s, load %v", c.algorithm, c.load)
}
