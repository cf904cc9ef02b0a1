# Clients subscribe to ScoresChannel with a match. A POST to /publish/<match> goes to everyone on that match.
require "logger"
require "active_support/all"
require "action_dispatch"
require "action_cable"

class ScoresChannel < ActionCable::Channel::Base
  def subscribed
    params[:match].present? ? stream_from("scores:#{params[:match]}") : reject
  end

  def post(data)
    ActionCable.server.broadcast("scores:#{params[:match]}", data.except("action"))
  end
end

# With more threads, as is the default, a busy server lets one event overtake another.
ActionCable.server.config.worker_pool_size = 1
ActionCable.server.config.cable = { "adapter" => "inline" }.with_indifferent_access
ActionCable.server.config.logger = Logger.new($stderr, level: :error)

map("/cable") { run ActionCable.server }
map "/publish" do
  run(lambda do |env|
    ActionCable.server.broadcast("scores:#{env["PATH_INFO"].delete_prefix("/")}", JSON.parse(env["rack.input"].read))
    [204, {}, []]
  end)
end
