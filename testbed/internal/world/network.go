package world

import (
	"errors"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
)

const (
	usualLatency = 20 * time.Millisecond
	// answerTimeout is how long an agent waits for the broker's answer.
	answerTimeout = 5 * time.Second
)

var errNoAnswer = errors.New("no answer")

// Network says how unreliable messages are. The zero value delivers each message once, and soon.
type Network struct {
	// Lost, Late and Repeated are the chances for each message.
	Lost, Late, Repeated float64
	// Lateness is the longest delay of a late message, or of a repeat.
	Lateness time.Duration
}

// send delivers a message between a site and the broker: once, twice or never.
func (s *Site) send(deliver func()) {
	network := s.world.Network
	if s.CutOff || s.world.chance(network.Lost) {
		return
	}
	delay := s.world.UpTo(usualLatency)
	if s.world.chance(network.Late) {
		delay += s.world.UpTo(network.Lateness)
	}
	s.world.After(delay, deliver)
	if s.world.chance(network.Repeated) {
		s.world.After(s.world.UpTo(network.Lateness), deliver)
	}
}

// exchange sends a report to the broker, and its answer back to the agent that sent it.
func (a *agent) exchange(exchange agentcore.Exchange) {
	site, answered := a.site, false
	site.send(func() {
		orders, err := site.world.Broker.reconcile(core.SiteID{Grid: site.world.options.GridID, Name: site.Name}, exchange.Report)
		if err != nil {
			return
		}
		site.send(func() {
			answered = true
			a.handle(agentcore.Answered{Orders: orders})
		})
	})
	site.world.After(answerTimeout, func() {
		if !answered {
			a.handle(agentcore.Failed{Action: exchange, Err: errNoAnswer})
		}
	})
}
