package server

import (
	"context"

	"github.com/gridbroker/gridbroker/broker/api"
)

type taskSearchRequest struct {
	ApplicationPath
	Text        string        `query:"q" maxLength:"1000" doc:"Words, each of which must be part of a parameter's value or be the task's index; #7 is only the index. Conditions NAME=VALUE may follow."`
	State       api.TaskState `query:"state" enum:"waiting,running,done,failed,cancelled" doc:"Keep only these; cancelled also keeps the tasks that were cancelled by name."`
	Where       []string      `query:"where,explode" doc:"Keep only the tasks with this parameter, written NAME=VALUE. Of several values for one name, any will do."`
	Tasks       []string      `query:"tasks,explode" doc:"Keep only these tasks, as in 3,7-9 or STAGE/3."`
	Stage       string        `query:"stage"`
	Site        string        `query:"site" doc:"Keep only the tasks that run there, or last ran there."`
	Cause       string        `query:"cause" doc:"Keep only the failed tasks with exactly this reason."`
	OtherCauses bool          `query:"other_causes" doc:"Keep only the failed tasks that the failures leave out."`
	Sort        string        `query:"sort" doc:"Order each stage by task, state, site, runtime, attempts, parameter.NAME or result.KEY. A leading - reverses the order."`
	After       int           `query:"after" minimum:"0" maximum:"2147483647" doc:"How many matches to skip"`
	Limit       int           `query:"limit" minimum:"1" maximum:"10000" default:"100" doc:"Above 1000 needs brief"`
	Brief       bool          `query:"brief" doc:"Leave out files and results."`
}

func (s *server) searchTasks(ctx context.Context, r *taskSearchRequest) (api.TaskMatches, error) {
	app, err := s.find(ctx, r.ApplicationPath)
	if err != nil {
		return api.TaskMatches{}, err
	}
	return s.Engine.SearchTasks(ctx, app, api.TaskSearch{
		Text: r.Text, State: r.State, Where: r.Where, Names: r.Tasks, Stage: r.Stage, Site: r.Site, Cause: r.Cause, OtherCauses: r.OtherCauses,
		Sort: r.Sort, After: r.After, Limit: r.Limit, Brief: r.Brief,
	})
}

type applicationSearchRequest struct {
	Text    string    `query:"q" maxLength:"1000" doc:"Words, each of which must be part of the name or be the id."`
	State   api.State `query:"state" enum:"waiting,running,paused,done,failed,cancelled,out_of_budget"`
	Account string    `query:"account" doc:"For an admin: keep only those of this account."`
	Sort    string    `query:"sort" doc:"Order by id, name, account, state, progress, credits or budget. A leading - reverses the order. The default is -id."`
	After   int       `query:"after" minimum:"0" maximum:"2147483647" doc:"How many matches to skip"`
	Limit   int       `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (s *server) searchApplications(ctx context.Context, r *applicationSearchRequest) (api.ApplicationMatches, error) {
	visible := accountOf(ctx)
	if isAdmin(ctx) {
		visible = ""
	}
	return s.Engine.SearchApplications(ctx, visible, api.ApplicationSearch(*r))
}
