(ns user
  (:require [example.system :as system]))

(defonce running (atom nil))

(defn halt []
  (some-> @running system/stop)
  (reset! running nil))

(defn go
  "Starts the system, or restarts it."
  []
  (halt)
  (let [{:keys [branch connections]} (reset! running (system/start (System/getenv)))]
    {:branch branch :connected (vec (sort (keys connections)))}))
