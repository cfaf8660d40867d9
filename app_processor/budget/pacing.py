"""The figures that set the pace of chunks, and with it the timing budget. Times are ticks."""

ASK_EVERY_MS = 60  # for a recording, and for a policy whose answer could not be used sooner
LEAST_ASK_MS = 20.0
LEAST_ASK_KNOTS = 1.2  # a chunk that is replaced within its first knot has corrected nothing yet
LEAST_MARGIN = 2.0  # that a chunk should arrive early
MOST_MARGIN = 60.0
FIRST_LEAD = 30  # allowed for the line, until a chunk has been planned
TOP_UP_LEADS = 3  # a chunk that was cut short is renewed this many leads before its end
RESENDS = 3  # of a chunk that was lost or refused
