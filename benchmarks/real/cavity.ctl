; Meep writes one field of a cavity to data.h5, and prints the seconds from the file's open to its
; close. benchmarks/programs runs it.

; Two ranks split the longest edge. That is the file's fastest dimension, so each of them writes
; 2,500 half rows of 240 bytes.
(set! geometry-lattice (make lattice (size 5 5 6)))
(set! resolution 10)
(set! eps-averaging? false)
(set! sources (list (make source
                      (src (make continuous-src (frequency 0.5)))
                      (component Ez)
                      (center 0.3 0.2 0.1))))

; By then the wave has reached every corner, so a write that is lost leaves a difference.
(run-until 5)

(meep-all-wait)
(let* ((start (meep-wall-time))
       (file (meep-fields-open-h5file fields "data" (meep-h5file-WRITE) "" false)))
  (output-component Ez file)
  (delete-meep-h5file file)
  (meep-all-wait)
  (print "io " (- (meep-wall-time) start) "\n"))
