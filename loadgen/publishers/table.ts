import { httpPublisher } from './http.ts';
import { mqttPublisher } from './mqtt.ts';
import { natsPublisher } from './nats.ts';
import { pusherPublisher } from './pusher.ts';
import { redisPublisher } from './redis.ts';
import { socketIoPublisher } from './socket-io.ts';
import { webSocketPublisher } from './websocket.ts';

/** A `publish` that names no protocol gets the first of these that takes its URL's scheme. */
export const PUBLISHERS = {
  http: httpPublisher,
  websocket: webSocketPublisher,
  nats: natsPublisher,
  mqtt: mqttPublisher,
  redis: redisPublisher,
  'socket.io': socketIoPublisher,
  pusher: pusherPublisher,
};

export type PublisherName = keyof typeof PUBLISHERS;
export const PUBLISHER_NAMES = Object.keys(PUBLISHERS) as PublisherName[];
