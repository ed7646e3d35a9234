package remote

import (
	"cmp"
	"net/http"

	"github.com/gridbroker/gridbroker/broker/api"
)

// StatusOf gives the status that a refusal is sent with.
func StatusOf(code api.ErrorCode) int {
	return cmp.Or(map[api.ErrorCode]int{
		api.CodeInvalid:       http.StatusBadRequest,
		api.CodeNotFound:      http.StatusNotFound,
		api.CodeUnauthorized:  http.StatusUnauthorized,
		api.CodeForbidden:     http.StatusForbidden,
		api.CodeConflict:      http.StatusConflict,
		api.CodeInfeasible:    http.StatusUnprocessableEntity,
		api.CodeTooLarge:      http.StatusRequestEntityTooLarge,
		api.CodeOverQuota:     http.StatusForbidden,
		api.CodeRateLimited:   http.StatusTooManyRequests,
		api.CodeTooManyLogins: http.StatusTooManyRequests,
		api.CodeDamaged:       http.StatusGone,
		api.CodeUnavailable:   http.StatusServiceUnavailable,
	}[code], http.StatusInternalServerError)
}
