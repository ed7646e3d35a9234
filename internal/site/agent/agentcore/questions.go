package agentcore

import (
	"slices"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// maxInspections bounds those under way, as each may hang on a file system or run the site's setup.
const maxInspections = 8

// inquiryState follows the broker's questions.
type inquiryState struct {
	underWay []wire.Question
	// answers go with every report, until the orders no longer ask for them.
	answers []wire.Answer
}

// asked starts on the questions that are new, and drops the answers that the broker has.
func (a *Agent) asked(questions []wire.Question) {
	q := &a.inquiry
	q.answers = slices.DeleteFunc(q.answers, func(answer wire.Answer) bool { return !slices.Contains(questions, answer.Question) })
	for _, question := range questions {
		answered := slices.ContainsFunc(q.answers, func(answer wire.Answer) bool { return answer.Question == question })
		switch {
		case answered || slices.Contains(q.underWay, question):
		case !a.site.Admits(question.Need.Account):
			a.inspected(wire.Answer{Question: question, Lack: "the account is not on its allow list"})
		case len(q.underWay) < maxInspections:
			q.underWay = append(q.underWay, question)
			a.do(Inspect{Question: question})
		}
	}
}

func (a *Agent) inspected(answer wire.Answer) {
	q := &a.inquiry
	q.underWay = slices.DeleteFunc(q.underWay, func(question wire.Question) bool { return question == answer.Question })
	q.answers, a.link.reportNow = append(q.answers, answer), true
}
