package sites

import (
	"cmp"
	"fmt"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// maxPoll is how long Slurm keeps an ended job by default. With a longer pause, no listing could say why it ended.
const maxPoll = 5 * time.Minute

func parsePoll(text string) (units.Seconds, error) {
	poll, err := units.ParseDuration(text)
	return units.Seconds(poll), cmp.Or(err, checkPollRange(poll))
}

func checkPollRange(poll time.Duration) error {
	if poll < 0 || poll > maxPoll {
		return fmt.Errorf("the least time between two calls to the manager must be from 0s to %s", units.FormatDuration(maxPoll))
	}
	return nil
}

func (s Site) checkPoll() error {
	err := checkPollRange(s.Poll.Duration())
	if s.Poll != 0 && s.Manager == Builtin {
		err = errNeedsBatch
	}
	if err != nil {
		return fmt.Errorf("poll: %w", err)
	}
	return nil
}
