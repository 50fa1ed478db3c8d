# Time cv.glmnet on each file of doubles: n, p, 100 lambdas, folds, y, then X by column.
# Prints a line per file: the seconds, then the cross-validated errors.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
for (path in arguments[-1]) {
  source <- file(path, "rb")
  take <- function(count) readBin(source, "double", count)
  n <- take(1); p <- take(1); lambda <- take(100); fold <- take(n) + 1; y <- take(n)
  X <- matrix(take(n * p), n)
  close(source)
  cv.glmnet(X[1:50, 1:5], y[1:50])  # loads what the timed call needs
  time <- system.time(fit <- cv.glmnet(X, y, lambda = lambda, foldid = fold))
  cat(if (arguments[1] == "CPU") time[1] + time[2] else time[3], fit$cvm, "\n")
}
