package web

import (
	"net/http/httptest"
	"net/url"
	"reflect"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

func TestAPlanIsBoughtWithItsOwnLimitsAndADeadlineThatCountsFromThen(t *testing.T) {
	for _, plan := range []api.Plan{
		{Budget: 1234567, Deadline: units.Seconds(26 * time.Second)},
		{SiteBudgets: api.SiteBudgets{"a": 5 * units.Credit, "b": 1}, Deadline: units.Seconds(49*time.Hour + time.Second)},
	} {
		v := &pageRequest{Request: httptest.NewRequest("POST", "/", nil)}
		v.PostForm = url.Values{"plan": {point{Plan: plan}.Choice()}}
		if limits, err := v.pickedLimits(); err != nil || !reflect.DeepEqual(limits, plan.Limits()) || !limits.Deadline.At.IsZero() {
			t.Errorf("%q gives %+v, %v", v.PostForm, limits, err)
		}
	}
}
