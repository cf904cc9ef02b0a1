const { job, nextUrl, tlsOptions, watch } = require('./watcher.cjs');

let arrivals = 0;

module.exports = {
  address(connection, _context, next) {
    // Artillery rounds its pace, and so may start a few users too many. Those are left waiting.
    if (++arrivals > job.viewers) return;
    connection.target = nextUrl();
    Object.assign(connection.options, tlsOptions);
    next();
  },
  // A histogram of its own costs Artillery less than emitting a metric for each message would.
  watch(context, _events, next) {
    watch(context.ws);
    next();
  },
};
