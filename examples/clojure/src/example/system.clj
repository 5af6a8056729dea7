(ns example.system
  "A system small enough to need no library: it connects to the services it is given."
  (:import (java.net Socket URI)))

(defn- connect [url]
  (let [uri (URI. url)]
    (Socket. (.getHost uri) (.getPort uri))))

(defn start
  "Connects to the database and the AWS endpoint named in `env`."
  [env]
  {:branch (get env "FEATURE_NAME")
   :connections {:database (connect (get env "DATABASE_URL"))
                 :aws (connect (get env "AWS_ENDPOINT_URL"))}})

(defn stop [system]
  (doseq [^Socket socket (vals (:connections system))]
    (.close socket)))
