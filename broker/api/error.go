package api

import "errors"

// Error is the body of every refusal.
type Error struct {
	Code    ErrorCode `json:"code"`
	Message string    `json:"message"`
	// Quote comes with CodeInfeasible.
	Quote *Quote `json:"quote,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Damage returns the *Error in err if its code is CodeDamaged, and otherwise nil.
func Damage(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Code == CodeDamaged {
		return refusal
	}
	return nil
}

// Unauthorized reports whether err is the refusal of a token.
func Unauthorized(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && (refusal.Code == CodeUnauthorized || refusal.Code == CodeTooManyLogins)
}

// ErrorCode is the kind of a refusal.
type ErrorCode string

const (
	// CodeInvalid is bad input. Nothing was changed.
	CodeInvalid  ErrorCode = "invalid"
	CodeNotFound ErrorCode = "not_found"
	// CodeUnauthorized is a token that is missing, unknown or revoked.
	CodeUnauthorized ErrorCode = "unauthorized"
	// CodeForbidden is a request that the token's role does not allow.
	CodeForbidden ErrorCode = "forbidden"
	// CodeConflict is a request that the present state does not allow.
	CodeConflict ErrorCode = "conflict"
	// CodeInfeasible is a budget or a deadline that cannot be kept.
	CodeInfeasible ErrorCode = "infeasible"
	CodeTooLarge   ErrorCode = "too_large"
	// CodeOverQuota is a request that the account's [Quota] has no room for.
	CodeOverQuota ErrorCode = "over_quota"
	// CodeRateLimited is a request that came too soon after the account's others. Nothing was done, and it may be repeated.
	CodeRateLimited ErrorCode = "rate_limited"
	// CodeTooManyLogins takes the place of CodeUnauthorized for a sender of many unknown tokens.
	CodeTooManyLogins ErrorCode = "too_many_logins"
	// CodeDamaged is a stored file that is damaged or missing. The message says what mends it.
	CodeDamaged ErrorCode = "damaged"
	// CodeUnavailable is a broker that cannot serve now, such as one whose disk is full.
	CodeUnavailable ErrorCode = "unavailable"
	CodeInternal    ErrorCode = "internal"
)

// StandbyHeader is set on the refusals of a broker that does not lead. It has
// done nothing, so the request may be sent to another.
const StandbyHeader = "Gridbroker-Standby"
