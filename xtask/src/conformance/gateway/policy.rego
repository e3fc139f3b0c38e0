# What the recording's stand-in for a policy engine decides.
package intentgate.policy

decision := {"allow": false, "reason": "destructive"} if {
	startswith(input.tool, "wipe")
} else := {"allow": false, "reason": "over the limit"} if {
	input.tool == "pay"
	is_number(input.args.amount)
	input.args.amount > 100
} else := {"allow": false, "reason": "step-up freshness"} if {
	input.tool == "needs_step_up"
	not has_fresh_step_up
} else := {"allow": false, "reason": json.marshal(input)} if {
	input.tool == "echo_policy_input"
} else := {"allow": true, "requires_step_up": input.tool == "flag_step_up"}

has_fresh_step_up if time.now_ns() < (input.capability.step_up_at + 300) * 1000000000
