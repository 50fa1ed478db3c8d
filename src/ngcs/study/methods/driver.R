# Describes or calls one function of a user's script for r.py:
#     Rscript driver.R SCRIPT FUNCTION describe FOLDER [PACKAGE...]
#     Rscript driver.R SCRIPT FUNCTION call FOLDER SEED
# Everything is local, so the script sees an empty workspace.
local({
  options(showErrorCalls = FALSE) # They would be this file's, not the script's.
  words <- commandArgs(trailingOnly = TRUE)
  here <- function(...) file.path(words[4], ...)
  source(words[1], encoding = "UTF-8")
  if (!exists(words[2], globalenv(), mode = "function")) {
    stop(words[1], " has no function ", words[2], call. = FALSE)
  }
  arguments <- formals(get(words[2], globalenv(), mode = "function"))

  if (words[3] == "describe") {
    installed <- Filter(function(name) nzchar(system.file(package = name)), c("base", words[-(1:4)]))
    versions <- vapply(installed, function(name) format(packageVersion(name)), "")
    required <- vapply(arguments, function(default) identical(default, quote(expr = )), TRUE)
    writeLines(as.character(names(arguments)), here("arguments"))
    writeLines(as.character(names(arguments)[required]), here("required"))
    writeLines(versions, here("versions"))
    quit(save = "no")
  }

  numbers <- function(name) readBin(here(name), "double", file.size(here(name)) / 8)
  dense <- function(name, shape) if (length(shape) > 1) array(numbers(name), shape) else numbers(name)
  entries <- function(name) {
    as.data.frame(matrix(numbers(name), ncol = 3, dimnames = list(NULL, c("from", "to", "weight"))))
  }
  scattered <- function(name, shape) {
    values <- array(0, shape)
    with(entries(name), replace(values, cbind(from, to), weight))
  }
  request <- eval(parse(here("request.R")))
  # A field is read when it is first used: a large network is never made dense for nothing.
  data <- new.env(parent = globalenv())
  for (name in names(request$data)) {
    do.call(delayedAssign, list(name, request$data[[name]], environment(), data))
  }

  seed <- as.integer(words[5])
  set.seed(seed)
  settings <- c(request$settings, if ("seed" %in% names(arguments)) list(seed = seed))
  start <- proc.time()
  answer <- do.call(words[2], c(list(quote(data)), settings))
  time <- proc.time() - start
  writeLines(format(sum(time[-3], na.rm = TRUE)), here("seconds"))

  if (!is.list(answer) || is.null(names(answer))) {
    stop("a method must return a named list, such as list(scores = ...)", call. = FALSE)
  }
  for (name in names(Filter(Negate(is.null), answer))) {
    value <- answer[[name]]
    if (is.character(value) || is.factor(value)) {
      # factor(data$z) has the classes as its levels, and other numbers as its codes.
      spelt <- suppressWarnings(as.numeric(as.character(value)))
      value <- if (anyNA(spelt)) factor(value) else spelt
    }
    kind <- if (is.logical(value) && !anyNA(value)) ".logical" else ".double"
    shape <- if (is.null(dim(value))) length(value) else dim(value)
    writeBin(as.double(c(length(shape), shape, as.double(value))), here("answer", paste0(name, kind)))
  }
})
